import shutil

import pytest
from pxr import Usd

import omni_ui
from asset.pivot.validator import Settings
from builders import SAMPLES
from kit_doubles import Kit


@pytest.fixture
def user(tmp_path):
    user = omni_ui.User()
    from asset.pivot.validator.ui.file_host import FileHost
    from asset.pivot.validator.ui.panel import Panel
    from asset.pivot.validator.ui.state.session import Session

    user.path = shutil.copy(SAMPLES / "chair_sunk.usda", tmp_path)
    user.session = Session(FileHost(user.path, Settings().looking_up(), user.next_frame))
    user.panel = Panel(
        user.session, height=omni_ui.SIZE[1], flags=user.ui.WINDOW_FLAGS_NO_TITLE_BAR, position_x=0, position_y=0
    )
    yield user
    user.session.close()
    user.panel.destroy()
    user.close()


@pytest.fixture(params=["standalone", "kit"])
def anywhere(request, tmp_path):
    """A user in either host, with no videos. `stage()` is the open stage, and `undo()` takes back the last step."""
    if request.param == "standalone":
        user = request.getfixturevalue("user")
        user.undo = lambda: (user.click("tab:Asset"), user.click("undo"))
        user.select = lambda *prims: setattr(user.session.host, "_selected", list(prims))
        user.kit = None
    else:
        kit = Kit()
        request.addfinalizer(kit.close)
        kit.context.replace_stage(Usd.Stage.CreateInMemory())
        kit.enable()
        user = kit.user
        user.session, user.kit, user.undo = kit.session, kit, kit.history.undo
        user.select = lambda *prims: setattr(kit.context, "selected", list(prims))
    user.session.makes_videos = False
    user.stage = user.session.host.live_stage
    return user
