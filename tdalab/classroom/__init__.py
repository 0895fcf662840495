"""The course: student copies of the lessons, the checks of their exercises, and grading."""

from tdalab.classroom.copies import CourseCopy, copy_course
from tdalab.classroom.feedback import check, solution
from tdalab.classroom.lab import launch

__all__ = ["CourseCopy", "check", "copy_course", "launch", "solution"]
