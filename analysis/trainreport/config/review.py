"""The sides of a review."""

from pydantic import Field

from trainreport.config.section import Section


class ReviewSettings(Section):
    baseline: str | None = None
    candidate: str | list[str] | None = None  # With none, every other group is one.
    tolerance: float | None = Field(None, ge=0, allow_inf_nan=False)  # In the main metric's own units.

    @property
    def candidates(self) -> list[str]:
        return [self.candidate] if isinstance(self.candidate, str) else list(dict.fromkeys(self.candidate or []))
