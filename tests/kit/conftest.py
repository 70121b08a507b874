import pytest
from pxr import Usd, UsdGeom

from builders import BODY, box, ops, prim, write, xform
from kit_doubles import Kit


@pytest.fixture
def kit(request, tmp_path):
    """A Y-up stage in centimetres, with an unsaved edit, a session edit and a selection."""
    kit = Kit(is_old=getattr(request, "param", "") == "4.5")
    lid = box("Lid", (-30, 60, -20), (30, 70, 20), ops(translate=(0, 0, 0)))
    asset = xform("Asset", box("Body", (-20, 10, -10), (20, 60, 10)), lid, prim("PhysicsScene", "Physics"), meta=BODY)
    backdrop = prim("", "Things", box("Backdrop", (-500, 0, -500), (500, 1, 500)))
    stage = Usd.Stage.Open(
        str(write(tmp_path / "a.usda", asset, backdrop, header='metersPerUnit = 0.01\nupAxis = "Y"'))
    )
    stage.GetAttributeAtPath("/Asset/Lid.xformOp:translate").Set((0, 10, 0))
    with Usd.EditContext(stage, stage.GetSessionLayer()):
        UsdGeom.Xformable.Get(stage, "/Asset/Body").AddTranslateOp().Set((0, 10, 0))
    kit.context.replace_stage(stage)
    kit.context.selected = ["/Asset/Lid"]
    kit.enable()
    yield kit
    kit.close()
