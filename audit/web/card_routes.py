"""One card at a time: showing it, saving its answer, undoing that, and the list of a curator's answers."""

from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from audit.commands.curate.cards import Answer, CardKey
from audit.commands.curate.tasks import TASK_NAMES, TaskName
from audit.web.access import Form, form_field
from audit.web.dependencies import Curator, NamedDesk, SentForm
from audit.web.pages import card_query, redirect, render_page

_ANSWERS_A_PAGE = 100
card_routes = APIRouter(prefix="/audits/{folder}")


@card_routes.get("/cards/{name}")
def _show_card(request: Request, desk: NamedDesk, curator: Curator, name: str) -> Response:
    """The card that the query names, or with `after` the next open one."""
    query, tasks = request.query_params, desk.tasks
    task, named = tasks.task(name := _task_name(name)), CardKey(query.get("item", ""), query.get("label", ""))
    cards = task.cards(curator)
    card = None if "after" in query else next((card for card in cards if card.key == named), None)
    card = card or desk.next_card(name, curator, cards, named)
    answered = [each.key for each in cards if each.is_answered]
    earlier = [each.key for each in cards[: cards.index(card) if card else None] if each.is_answered]
    saved = desk.last_saved(name, curator)
    values: dict[str, Any] = {
        "desk": desk,
        "name": name,
        "answered": len(answered),
        "total": len(cards),
        "saved": saved,
    }
    values |= {
        "saved_item": saved and tasks.details(saved.key.item),
        "earlier": next(reversed(earlier or answered), None),
    }
    if card is None:
        return render_page(request, "done.html", **values)
    answer = task.answer(curator, card.key)
    values["draft"] = desk.draft(name, curator, card.key, answer)
    values["corrected"] = tasks.corrected_labels(card.key.item) if name == "sample" and answer.is_given else []
    values |= {"item": tasks.details(card.key.item), "guidelines": tasks.catalog().guidelines}
    values["following"] = next((each.key for each in cards[cards.index(card) + 1 :] if card.is_answered), None)
    return render_page(request, "card.html", key=card.key, labels=task.labels(card.key), answer=answer, **values)


@card_routes.post("/cards/{name}")
def _save_card(request: Request, desk: NamedDesk, curator: Curator, form: SentForm, name: str) -> Response:
    name, key, action = (
        _task_name(name),
        CardKey(form_field(form, "item"), form_field(form, "label")),
        form_field(form, "action"),
    )
    if action == "undo":
        desk.undo(name, curator, key)
    else:
        desk.save(name, curator, key, _answer_from(form, key, action), form_field(form, "seen"))
    moves_on = {} if action in ("undo", "withdraw") else {"after": "1"}
    return redirect(request, "audits", desk.folder, "cards", name, **card_query(key), **moves_on)


@card_routes.get("/answers/{name}")
def _list_answers(request: Request, desk: NamedDesk, curator: Curator, name: str) -> Response:
    tasks, search = desk.tasks, request.query_params.get("search", "")
    task, catalog = tasks.task(name := _task_name(name)), tasks.catalog()
    items = ((card.key, catalog.details(card.key.item)) for card in reversed(task.cards(curator)) if card.is_answered)
    found = [
        (key, item) for key, item in items if search.casefold() in f"{item.id} {item.title} {key.label}".casefold()
    ]
    first = int(start) if (start := request.query_params.get("from", "")[:9]).isdecimal() else 0
    rows = [(key, item, task.answer(curator, key)) for key, item in found[first : first + _ANSWERS_A_PAGE]]
    values: dict[str, Any] = {"rows": rows, "search": search, "total": len(found), "shown": first + len(rows)}
    return render_page(request, "answers.html", desk=desk, name=name, **values)


def _task_name(name: str) -> TaskName:
    for known in TASK_NAMES:
        if name == known:
            return known
    raise HTTPException(404, "The app has no such task.")


def _answer_from(form: Form, key: CardKey, action: str) -> Answer:
    labels = {"save": form.get("applies", []), "yes": [key.label], "no": [], "withdraw": []}
    if action not in (("yes", "no", "withdraw") if key.label else ("save", "withdraw")):
        raise HTTPException(400, "That is no answer to this card.")
    answer = Answer.typed(labels[action], form_field(form, "note"))
    return Answer(note=answer.note) if action == "withdraw" else answer
