"""What routes are handed: the audit that the address names, the curator and the form."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request

from audit.curation.desk import Desk
from audit.web.access import Form, read_form


async def _named_desk(request: Request, folder: str) -> Desk:
    desk: Desk | None = request.app.state.desks.get(folder)
    if desk is None:
        raise HTTPException(404, "The app has no such audit.")
    return desk


async def _signed_in_curator(request: Request) -> str:
    return str(request.state.curator)


NamedDesk = Annotated[Desk, Depends(_named_desk)]
Curator = Annotated[str, Depends(_signed_in_curator)]
SentForm = Annotated[Form, Depends(read_form)]
