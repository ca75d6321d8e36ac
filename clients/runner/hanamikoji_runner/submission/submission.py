"""What one student, or one group, has handed in."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(eq=False)
class Submission:
    who: str
    """The author's name from the course site or the file name. It may not be a valid bot name."""
    ids: tuple[str, ...] = ()
    """The site's id for the student, or for each student of a group, if it gives any."""
    parts: dict[Path, str] = field(default_factory=dict)
    """Each file or folder, with its name within the submission. A folder's name may be empty."""
    second_names: dict[Path, str] = field(default_factory=dict)
    """A second name for a file in `parts` whose original name is uncertain. It gets both."""
    is_late: bool | None = None
    """None if the site does not say."""

    @classmethod
    def of_path(cls, path: Path, who: str) -> "Submission":
        return cls(who, parts={path: "" if path.is_dir() else path.name})

    @classmethod
    def of_argument(cls, text: str, who: str) -> "Submission":
        """Follows a link, since the user gave this path. Links from students are never followed."""
        return cls(who, parts={Path(text).resolve(): Path(text).name})
