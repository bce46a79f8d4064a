"""Registers the CoronaryTopology module with Slicer. The work is in CoronaryTopologyUI and CoronaryTopologyLib."""

import sys
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

# An installed extension has the library beside this file; a checkout has it one folder up.
HERE = Path(__file__).resolve().parent
for folder in {HERE, HERE if (HERE / "CoronaryTopologyLib").is_dir() else HERE.parent}:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


class CoronaryTopology(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        from CoronaryTopologyUI.paths import ICON

        ScriptedLoadableModule.__init__(self, parent)
        parent.title = "Coronary Topology"
        parent.categories = ["Cardiac"]
        parent.contributors = ["The CoronaryTopology developers"]
        parent.icon = qt.QIcon(str(ICON))
        parent.helpText = (
            "Shows where a segmented coronary tree is broken, and what that does to FFR. To try it, press "
            "<b>Load the phantom example</b>, then <b>Evaluate</b>. Research software, not a medical device."
        )
        parent.acknowledgementText = (
            "Implements Owusu-Ansah, Lee, Venugopal, Jawaid, Duan and Brown, <i>Same Branches, Different Trees</i>, "
            "STACOM 2026."
        )
        slicer.app.connect("startupCompleted()", register_sample_data)
        slicer.app.connect("startupCompleted()", register_layout)


def register_layout() -> None:
    from CoronaryTopologyUI.scene import straight_views

    straight_views.register_layout()


def register_sample_data() -> None:
    import SampleData
    from CoronaryTopologyUI.paths import ICON

    # The phantom is generated, so there is nothing to download.
    SampleData.SampleDataLogic.registerCustomSampleDataSource(
        category="Cardiac",
        sampleName="Coronary phantom",
        uris="",
        fileNames="",
        customDownloader=load_sample,
        thumbnailFileName=str(ICON),
    )


def load_sample(source: object) -> None:
    slicer.util.selectModule("CoronaryTopology")
    slicer.util.getModuleWidget("CoronaryTopology").panel.load_phantom()


class CoronaryTopologyWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from CoronaryTopologyUI.panel.panel import Panel

        ScriptedLoadableModuleWidget.setup(self)
        self.panel = Panel()
        self.layout.addWidget(self.panel.widget)

    def enter(self) -> None:
        self.panel.enter()

    def exit(self) -> None:
        self.panel.exit()

    def cleanup(self) -> None:
        from CoronaryTopologyUI.worker import Worker

        self.panel.close()
        Worker.stop_shared()


class CoronaryTopologyTest(ScriptedLoadableModuleTest):
    def test_phantom(self) -> None:
        from CoronaryTopologyUI.self_test import check_phantom

        self.delayDisplay("Evaluating the phantom")
        check_phantom()
        self.delayDisplay("Test passed")
