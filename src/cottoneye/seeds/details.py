"""What a lab writes on a report beside the result."""

from dataclasses import dataclass, replace

from cottoneye.core.errors import UsageError

MAX_LETTERS = 2000


@dataclass(frozen=True, kw_only=True)
class Details:
    """All are free text, and the report leaves out those that are empty.

    Parameters
    ----------
    lab
        The lab that issues the report.
    report_number
        The report's number.
    client
        Whom the test is for.
    species
        The crop.
    variety
        Its variety.
    treatment
        Such as delinted or coated.
    sampled
        The date of sampling.
    received
        The date on which the lab received the sample.
    standard
        The standard that the limit comes from.
    analyst
        Who signs the report.
    remarks
        Anything else.
    """

    lab: str = ""
    report_number: str = ""
    client: str = ""
    species: str = ""
    variety: str = ""
    treatment: str = ""
    sampled: str = ""
    received: str = ""
    standard: str = ""
    analyst: str = ""
    remarks: str = ""

    def __post_init__(self) -> None:
        for name, text in vars(self).items():
            if not isinstance(text, str) or len(text) > MAX_LETTERS:
                raise UsageError("bad_detail", option=name, max_letters=MAX_LETTERS)

    def given(self) -> dict[str, str]:
        return {name: text for name, text in vars(self).items() if text}

    def updated(self, other: "Details | None") -> "Details":
        """With all that is given in `other`."""
        return replace(self, **other.given()) if other else self
