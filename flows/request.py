"""What one run was asked to do. It is text alone, since it travels as the flow's parameters."""

from dataclasses import dataclass

from audit.config.files import load_config
from audit.config.model import Config


@dataclass(frozen=True)
class Request:
    config: str
    predictions: str | None = None
    truth: str | None = None
    model: str | None = None
    reports: str | None = None
    baseline: str | None = None
    dask: str | None = None

    def load(self) -> Config:
        overrides = {
            "predictions.path": self.predictions,
            "predictions.model": self.model,
            "truth.path": self.truth,
            "reports": self.reports,
            "baseline.path": self.baseline,
            "compute.dask": self.dask,
        }
        return load_config(self.config, overrides)
