"""What one student, or one group, has handed in."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(eq=False)
class Submission:
    who: str
    """As the course site or the file's name has it. It may not be a valid name."""
    ids: tuple[str, ...] = ()
    """The site's id for the student, or for each student of a group, if it gives any."""
    parts: dict[Path, str] = field(default_factory=dict)
    """Each file or folder, with its name within the submission. That may be empty for a folder."""
    second_names: dict[Path, str] = field(default_factory=dict)
    """For a file of `parts` whose name is not sure. It then has both."""
    is_late: bool = False

    @classmethod
    def of_path(cls, path: Path, who: str) -> "Submission":
        return cls(who, parts={path: "" if path.is_dir() else path.name})

    @classmethod
    def of_argument(cls, text: str, who: str) -> "Submission":
        """The user's own link is followed, unlike one that a student has handed in."""
        return cls(who, parts={Path(text).resolve(): Path(text).name})
