import httpx

from .generated.types import ProblemCode


class FeeddError(Exception):
    """A call has failed. Programs can rely on `code`, and `detail` names the cause."""

    def __init__(self, status: int, code: ProblemCode, detail: str) -> None:
        super().__init__(status, code, detail)
        self.status, self.code, self.detail = status, code, detail
        self.request_id: str | None = None
        self.retry_after: float | None = None
        self.problem: dict[str, object] = {}

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"

    @property
    def is_passing(self) -> bool:
        """Whether the same call may succeed later. If it was a write, it may have taken effect."""
        return self.status in (0, 429, 502, 503, 504)


class Unreachable(FeeddError):
    """No answer has come. Its `status` is 0."""


class WebhookError(Exception):
    """A request is not one that feedd has just sent."""


def error_of(response: httpx.Response) -> FeeddError:
    if response.headers.get("content-type") == "application/problem+json":
        problem = response.json()
        error = FeeddError(response.status_code, problem["code"], problem["detail"])
        error.problem = problem
    else:
        detail = f"the answer, with status {response.status_code}, is not feedd's"
        error = FeeddError(response.status_code, "unavailable", detail)
    error.request_id = response.headers.get("x-request-id")
    if (seconds := response.headers.get("retry-after", "")).isdecimal():
        error.retry_after = int(seconds)
    return error
