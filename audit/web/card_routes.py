"""One card at a time: showing it, saving its answer, undoing that, and the list of a curator's answers."""

from fastapi import APIRouter, HTTPException, Request, Response

from audit.answers.votes import Pair
from audit.common.names import fold
from audit.curation.cards import ANSWERED, HIDDEN, Reply, as_note
from audit.curation.tasks import TASK_NAMES, TaskName
from audit.web.access import Form, form_field
from audit.web.dependencies import Curator, NamedDesk, SentForm
from audit.web.pages import card_query, redirect, render_page

_ANSWERS_A_PAGE = 100
card_routes = APIRouter(prefix="/audits/{folder}")


@card_routes.get("/cards/{name}")
def _show_card(request: Request, desk: NamedDesk, curator: Curator, name: str) -> Response:
    """The card that the query names, or with `after` the next open one."""
    name = _task_name(name)
    query = request.query_params
    moves_on = "after" in query
    tasks = desk.tasks if moves_on and desk.is_refreshed else desk.refresh()
    pile = tasks.pile(name, curator)
    named = Pair(query.get("item", ""), query.get("label", ""))
    # The report also leads to a mistake that another curator has settled.
    is_shown = named in pile.places if named.label else pile.state_of(named) != HIDDEN
    key = named if is_shown and not moves_on else desk.next_card(name, curator, pile, named)
    progress = {
        "desk": desk,
        "name": name,
        "answered": pile.answered,
        "total": pile.answered + pile.waiting,
        "saved": desk.last_saved(name, curator),
        "undone": desk.last_undone(name, curator),
        "details": tasks.details,
        "earlier": pile.answered_before(key),
    }
    if key is None:
        return render_page(request, "done.html", 200, **progress)
    reply = tasks.reply(name, curator, key)
    card = {
        "key": key,
        "item": tasks.details(key.item),
        "labels": tasks.task(name).labels(key),
        "guidelines": tasks.catalog().guidelines,
        "answer": reply,
        "draft": desk.draft(name, curator, key, reply),
        "corrected": tasks.corrected_labels(key.item) if name == "sample" and reply.is_given else [],
        "is_tied": reply.is_given and tasks.is_tied(name, key),
        "following": pile.following(key) if pile.state_of(key) == ANSWERED else None,
    }
    return render_page(request, "card.html", 200, **progress, **card)


@card_routes.post("/cards/{name}")
def _save_card(request: Request, desk: NamedDesk, curator: Curator, form: SentForm, name: str) -> Response:
    name = _task_name(name)
    key = Pair(form_field(form, "item"), form_field(form, "label"))
    action = form_field(form, "action")
    if not desk.is_refreshed:
        desk.refresh()
    if action == "undo":
        desk.undo(name, curator, key)
    else:
        desk.save(name, curator, key, _reply_from(form, key, action), form_field(form, "seen"))
    moves_on = {} if action in ("undo", "withdraw") else {"after": "1"}
    return redirect(request, "audits", desk.folder, "cards", name, **card_query(key), **moves_on)


@card_routes.get("/answers/{name}")
def _list_answers(request: Request, desk: NamedDesk, curator: Curator, name: str) -> Response:
    name = _task_name(name)
    tasks = desk.refresh()
    details = tasks.catalog().details
    keys = tasks.pile(name, curator).answered_keys()[::-1]

    def text_of(key: Pair) -> str:
        reply = tasks.reply(name, curator, key)
        return fold(f"{key.item} {details(key.item).title} {key.label} {' '.join(reply.labels)} {reply.note}")

    if search := request.query_params.get("search", ""):
        keys = [key for key in keys if fold(search) in text_of(key)]
    start = request.query_params.get("from", "")[:9]
    first = int(start) if start.isdecimal() else 0
    rows = [(key, details(key.item), tasks.reply(name, curator, key)) for key in keys[first : first + _ANSWERS_A_PAGE]]
    shown = first + len(rows)
    return render_page(
        request, "answers.html", desk=desk, name=name, rows=rows, search=search, total=len(keys), shown=shown
    )


def _task_name(name: str) -> TaskName:
    for known in TASK_NAMES:
        if name == known:
            return known
    raise HTTPException(404, "The app has no such task.")


def _reply_from(form: Form, key: Pair, action: str) -> Reply:
    if action not in (("yes", "no", "withdraw") if key.label else ("save", "withdraw")):
        raise HTTPException(400, "That is no answer to this card.")
    labels = {"save": form.get("applies", []), "yes": [key.label]}.get(action, [])
    return Reply(action != "withdraw", frozenset(labels), as_note(form_field(form, "note")))
