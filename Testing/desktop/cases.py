"""Phantom cases, put into the scene as if they had been opened."""

from CoronaryTopologyUI.child.snapshot import Snapshot
from CoronaryTopologyUI.scene import volumes

from CoronaryTopologyLib.phantom.heart import Stenosis, make_phantom

SEED = 7


def healthy():
    return make_phantom(SEED)


def narrowed():
    return make_phantom(SEED, stenoses=[Stenosis("LAD", 0.7, at=0.3)])


def open_case(user, cta=None, mask=None):
    """And evaluates it, if it has a mask."""
    if cta:
        volumes.add_volume(Snapshot.of_image(cta, "Phantom CTA"))
    if mask:
        volumes.add_mask(Snapshot.of_mask(mask, "Phantom arteries"), "prediction")
    user.pause()
    if mask:
        user.press(user.panel.evaluating.evaluate)
