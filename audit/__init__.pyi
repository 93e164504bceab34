from .commands.api import run as run
from .commands.evaluate.command import evaluate as evaluate
from .common.errors import AuditError as AuditError
from .render.html.notebook import Report as Report
