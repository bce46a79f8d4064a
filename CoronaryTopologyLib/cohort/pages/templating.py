"""The cohort's templates, which extend the report's."""

from jinja2 import ChoiceLoader, PackageLoader

from ...report import html

TEMPLATES = html.TEMPLATES.overlay(
    loader=ChoiceLoader(
        [PackageLoader("CoronaryTopologyLib.cohort.pages"), PackageLoader("CoronaryTopologyLib.report")]
    )
)
