"""Which of a project's models a batch applies. A project has one for each number of channels."""

from pcnn_desktop.workflow.project import Project, Sheet


def teaching_sheet(project: Project, shown: Sheet) -> Sheet:
    """The sheet on screen if any samples apply to it, and otherwise the first that has samples."""
    if project.teachers(shown.image):
        return shown
    return next((sheet for sheet in project.sheets if sheet.marks), shown)
