from .commands.api import run as run
from .commands.evaluate.command import evaluate as evaluate
from .common.errors import AuditError as AuditError
from .model.report import Report as Report
