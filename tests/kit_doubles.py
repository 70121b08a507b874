"""Stand-ins for Kit's modules, with their documented signatures and their known hazards.

They run on a real pxr stage and the real omni.ui. They are not Kit: the extension's own tests check that.
"""

import asyncio
import contextlib
import enum
import gc
import importlib
import sys
import types
import unittest
import weakref

import numpy as np
from PIL import Image, ImageDraw
from pxr import Gf, Sdf, Usd, UsdGeom, UsdLux, UsdShade

import omni_ui
import oracle

PACKAGE = "asset.pivot.validator.kit"
CAPTURE_ON_PLAY, ASYNC_RENDERING, GRID = "/omni/replicator/captureOnPlay", "/app/asyncRendering", "/app/viewport/grid"
_EXPOSURE = ("exposure:time", "exposure:fStop", "exposure:responsivity")
StageEventType = enum.IntEnum("StageEventType", "OPENED CLOSING SAVING ASSETS_LOADED SELECTION_CHANGED")
StageState = enum.Enum("StageState", "CLOSED OPENED")
TimelineEventType = enum.IntEnum("TimelineEventType", "PLAY PAUSE STOP")


class Stream:
    """As in Kit, a subscription lives only while somebody holds it."""

    class Subscription:
        def __init__(self, stream, kind, callback):
            self.stream, self.kind, self.callback = stream, kind, callback
            stream.subscriptions.add(self)

        def unsubscribe(self):
            self.stream.subscriptions.discard(self)

        reset = unsubscribe

    def __init__(self):
        self.subscriptions = weakref.WeakSet()

    def create_subscription_to_pop(self, fn, order=0, name=""):
        return self.Subscription(self, None, fn)

    def create_subscription_to_pop_by_type(self, event_type, fn, order=0, name=""):
        return self.Subscription(self, event_type, fn)

    def send(self, kind):
        for subscription in list(self.subscriptions):
            if subscription.kind in (None, int(kind)):
                subscription.callback(types.SimpleNamespace(type=int(kind)))


class Context:
    """Isaac Sim 4.5's, which has only the event stream."""

    def __init__(self):
        self.stage, self.selected, self.events = None, [], Stream()
        self.on_opened = lambda stage: None  # other extensions may edit a stage as it opens

    def get_stage(self):
        return self.stage

    def get_stage_state(self):
        return StageState.OPENED if self.stage else StageState.CLOSED

    def get_stage_loading_status(self):
        return "", 0, 0

    def get_stage_event_stream(self):
        return self.events

    def get_selection(self):
        return self

    def get_selected_prim_paths(self):
        return list(self.selected)

    def set_selected_prim_paths(self, paths, expand):
        self.selected = list(paths)

    def has_pending_edit(self):
        return bool(self.stage and self.stage.GetRootLayer().dirty)

    async def open_stage_async(self, url):
        self.replace_stage(None)
        await asyncio.sleep(0)
        if not Sdf.Layer.FindOrOpen(url):
            return False, "Failed to open layer"
        self.replace_stage(Usd.Stage.Open(url))
        self.on_opened(self.stage)
        return True, ""

    async def new_stage_async(self):
        self.replace_stage(Usd.Stage.CreateInMemory())
        return True, ""

    async def close_stage_async(self):
        self.replace_stage(None)
        return True, ""

    async def save_stage_async(self):
        self.events.send(StageEventType.SAVING)
        self.stage.Save()
        return True, "", []

    def replace_stage(self, stage):
        if self.stage:
            self.events.send(StageEventType.CLOSING)
        self.stage, self.selected = stage, []
        if stage:
            define_in_session(stage, "/OmniverseKit_Persp", "Camera")
            self.events.send(StageEventType.OPENED)


class NewerContext(Context):
    def stage_event_name(self, event):
        return f"omni.usd::stage:{event.name}"

    def get_stage_event_stream(self):
        raise AssertionError("deprecated from Isaac Sim 5")


def define_in_session(stage, path, type_name):
    with Usd.EditContext(stage, stage.GetSessionLayer()):
        return stage.DefinePrim(path, type_name)


class Timeline:
    def __init__(self):
        self.playing, self.every_frame, self.auto_update, self.events = False, False, False, Stream()

    def is_stopped(self):
        return not self.playing

    def play(self):
        self.playing = True
        self.events.send(TimelineEventType.PLAY)

    def stop(self):
        self.playing = False

    def get_play_every_frame(self):
        return self.every_frame

    def set_play_every_frame(self, value):
        self.every_frame = value

    def is_auto_updating(self):
        return self.auto_update

    def set_auto_update(self, value):
        self.auto_update = value

    def get_timeline_event_stream(self):
        return self.events


class History:
    """omni.kit.commands and omni.kit.undo."""

    class Command:
        pass

    def __init__(self):
        self.registered, self.done, self.undone, self.disabled = {}, [], [], 0

    def register(self, command_class):
        self.registered[command_class.__name__] = command_class

    def unregister(self, command_class):
        del self.registered[command_class.__name__]

    def execute(self, name, **kwargs):
        command = self.registered[name](**kwargs)
        try:
            result = command.do()
        except Exception:
            command.undo()
            return False, None
        self.record(command)
        return True, result

    def record(self, command):
        self.done += [] if self.disabled else [command]

    def undo(self):
        self.undone.append(self.done.pop())
        self.undone[-1].undo()

    def redo(self):
        self.done.append(self.undone.pop())
        self.done[-1].do()

    @contextlib.contextmanager
    def pause(self):
        self.begin_disabled()
        yield
        self.end_disabled()

    def begin_disabled(self):
        self.disabled += 1

    def end_disabled(self):
        assert self.disabled
        self.disabled -= 1


class Viewport:
    """The window and its viewport_api in one. It is a real window, whose scene views follow the stage's camera."""

    LEFT, SIZE = 500, (400, 300)

    def __init__(self, kit):
        self.viewport_api, self.camera_path, self.views = self, Sdf.Path("/OmniverseKit_Persp"), weakref.WeakSet()
        self.framed, self.selection_locks = [], weakref.WeakSet()
        self._kit, self._frames, ui = kit, {}, kit.user.ui
        flags = ui.WINDOW_FLAGS_NO_TITLE_BAR | ui.WINDOW_FLAGS_NO_SCROLLBAR | ui.WINDOW_FLAGS_NO_MOVE
        place = {"position_x": self.LEFT, "position_y": 0, "padding_x": 0, "padding_y": 0}
        self.window = ui.Window("Viewport", width=self.SIZE[0], height=self.SIZE[1], flags=flags, **place)
        with self.window.frame:
            self._stack = ui.ZStack()
        with self._stack:
            ui.Rectangle(style={"background_color": 0xFFC8C8C8})
        kit.user.on_frame.append(self._follow_camera)

    def get_frame(self, name):
        if name not in self._frames:
            with self._stack:
                self._frames[name] = self._kit.user.ui.Frame()
        return self._frames[name]

    def add_scene_view(self, scene_view):
        self.views.add(scene_view)

    def remove_scene_view(self, scene_view):
        self.views.remove(scene_view)

    def disable_selection(self, window):
        self.selection_locks.add(lock := Stream())
        return lock

    def frame_viewport_prims(self, viewport_api, prims):
        self.framed.append(prims)
        self._kit.history.record("framing")

    def pixel_of(self, point):
        """Where a point of the stage is on the screen."""
        frustum = self._frustum()
        x, y, _ = (frustum.ComputeViewMatrix() * frustum.ComputeProjectionMatrix()).Transform(Gf.Vec3d(*point))
        return self.LEFT + (x + 1) / 2 * self.SIZE[0], (1 - y) / 2 * self.SIZE[1]

    def _frustum(self):
        camera = UsdGeom.Camera.Get(self._kit.context.stage, self.camera_path).GetCamera(0)
        camera.verticalAperture = camera.horizontalAperture * self.SIZE[1] / self.SIZE[0]
        return camera.frustum

    def _follow_camera(self):
        for view in self.views if self._kit.context.stage else ():
            frustum = self._frustum()
            view.view = np.ravel(frustum.ComputeViewMatrix()).tolist()
            view.projection = np.ravel(frustum.ComputeProjectionMatrix()).tolist()


class Replicator:
    """The orchestrator, the render product and the annotator. It draws what is composed on the stage."""

    def __init__(self, kit):
        self.kit, self.running, self.product, self.attached = kit, False, None, False
        self.steps, self.before_step, self.draw = 0, lambda: None, render
        self.grey_steps, self.is_abandoned = (), False
        self._data, self._stop_in, self._updates_since_detach = None, None, 99

    def render_product(self, camera, resolution, force_new=False, name=None):
        stage = self.kit.context.stage
        if not stage.GetPrimAtPath(camera).IsA(UsdGeom.Camera):
            raise ValueError(camera)
        stage.OverridePrim("/Render")  # on the edit target, wherever that is
        self.product, self._warm = (stage, camera, resolution), 0
        return types.SimpleNamespace(path=f"/Render/{name}", destroy=lambda: setattr(self, "product", None))

    def get_annotator(self, name):
        assert name == "rgb"
        return self

    def attach(self, render_products):
        self.attached = True

    def detach(self):
        assert self.attached, "a second detach raises"
        self.attached, self._updates_since_detach = False, 0

    def get_data(self, device=None, do_array_copy=False):
        assert self.attached and do_array_copy
        return self._data

    def set_capture_on_play(self, value):
        self.kit.settings[CAPTURE_ON_PLAY] = value

    def get_is_stopped(self):
        return not self.running

    def stop(self):
        self._stop_in = 3 if self.running else None
        self.is_abandoned = self.running

    async def step_async(self, rt_subframes=-1, pause_timeline=True, delta_time=None):
        kit, stage = self.kit, self.kit.context.stage
        if self.running and kit.settings[CAPTURE_ON_PLAY] and delta_time is None:
            kit.timeline.play()
        if not self.running:
            self.running, kit.context.selected, kit.timeline.every_frame = True, [], True
            kit.settings.update({ASYNC_RENDERING: False, GRID: False})
        if not stage.GetPrimAtPath("/Orchestrator"):
            define_in_session(stage, "/Orchestrator", "OmniGraph")
            kit.history.record("the graph's commands")
        self.steps += 1
        self.is_abandoned = False
        await (self.before_step() or kit.user.next_frame())
        if self.is_abandoned:  # a step that was stopped never returns
            await asyncio.Event().wait()
        self._warm += 1
        if self.product:  # the first frames are missing, then empty, then black
            early = [None, np.zeros(0, np.uint8), np.zeros((480, 640, 4), np.uint8)]
            self._data = early[self._warm - 1] if self._warm <= 3 else self.draw(*self.product)
            if self.steps in self.grey_steps:  # the floor is there, and the asset has not loaded
                self._data = np.linspace(90, 200, 480 * 640 * 4).astype(np.uint8).reshape(480, 640, 4)

    def update(self):
        self._updates_since_detach += 1
        if self.kit.settings[ASYNC_RENDERING] and self._updates_since_detach < 5 and self.steps:
            self.kit.log.append("async rendering came back too soon, which hangs Kit")
        if self._stop_in is not None:
            self._stop_in -= 1
            if self._stop_in == 0:
                if self.kit.settings[CAPTURE_ON_PLAY]:
                    self.kit.timeline.stop()
                self.running, self._stop_in, self.kit.timeline.auto_update, self.kit.settings[GRID] = (
                    False,
                    None,
                    True,
                    True,
                )


def render(stage, camera_path, size):
    """Visible meshes in their bound colours, far to near, with those below an opaque ground hidden."""
    time = Usd.TimeCode(0)
    prims = [p for p in stage.Traverse(Usd.TraverseInstanceProxies()) if p.IsA(UsdGeom.Imageable)]
    prims = [p for p in prims if UsdGeom.Imageable(p).ComputeVisibility(time) != "invisible"]
    image = Image.new("RGBA", size, (90, 90, 90, 0) if any(p.HasAPI(UsdLux.LightAPI) for p in prims) else (0, 0, 0, 0))
    frustum = UsdGeom.Camera.Get(stage, camera_path).GetCamera(time).frustum
    view = np.array(frustum.ComputeViewMatrix() * frustum.ComputeProjectionMatrix())
    up, faces, floor = "XYZ".index(UsdGeom.GetStageUpAxis(stage)), [], -np.inf
    for mesh in (UsdGeom.Mesh(p) for p in prims if p.IsA(UsdGeom.Mesh)):
        material = UsdShade.MaterialBindingAPI(mesh).ComputeBoundMaterial()[0]
        shader = material.ComputeSurfaceSource()[0] if material else None
        colour = shader.GetInput("diffuseColor").Get() if shader else Gf.Vec3f(0, 0.5, 0)
        points = oracle.moved(np.array(mesh.GetPointsAttr().Get(time)), mesh.ComputeLocalToWorldTransform(time))
        if mesh.GetPrim().GetName() == "Grid":
            continue
        if mesh.GetPrim().GetName() == "Ground":
            image.paste((200, 200, 200, 255), (0, 8, *size))
            floor = points[0, up] if shader.GetInput("opacity").Get() == 1 else floor
            continue
        clip = np.c_[points, np.ones(len(points))] @ view
        for face in np.split(
            np.array(mesh.GetFaceVertexIndicesAttr().Get(time)),
            np.cumsum(mesh.GetFaceVertexCountsAttr().Get(time))[:-1],
        ):
            if (np.abs(clip[face, 2]) < clip[face, 3]).all():
                pixels = (clip[face, :2] / clip[face, 3:] * (1, -1) + 1) / 2 * size
                faces.append((clip[face, 3].mean(), points[face, up].max(), pixels.ravel().tolist(), colour))
    for _, top, pixels, colour in sorted(faces, key=lambda face: -face[0]):
        if top > floor:
            ImageDraw.Draw(image).polygon(pixels, tuple(int(255 * channel**0.6) for channel in colour))
    camera = stage.GetPrimAtPath(camera_path)
    if not all(camera.GetAttribute(name).HasAuthoredValue() for name in _EXPOSURE):
        image.paste((255, 255, 255, 255), (0, 0, *size))  # OpenUSD's fallback is far too bright
    return np.array(image)


class Extensions:
    """Kit's extension manager, with the Asset Validator as its one other extension."""

    class Hook:
        def __init__(self, on_enable, on_disable):
            self.on_enable, self.on_disable = on_enable, on_disable

    def __init__(self):
        self.is_validator_on, self.rules, self._hooks = False, {}, weakref.WeakSet()

    def get_enabled_extension_id(self, name):
        return f"{name}-1.0" if "replicator" in name else None

    def subscribe_to_extension_enable(self, on_enable_fn, on_disable_fn=None, ext_name=None, hook_name=None):
        assert ext_name == "omni.asset_validator.core"
        hook = self.Hook(on_enable_fn, on_disable_fn)
        self._hooks.add(hook)
        if self.is_validator_on:
            on_enable_fn(ext_name)
        return hook

    def switch_validator(self, is_on):
        self.is_validator_on = is_on
        for hook in list(self._hooks):
            (hook.on_enable if is_on else hook.on_disable)("omni.asset_validator.core")

    def registerRule(self, category):
        assert self.is_validator_on
        return lambda rule: self.rules.setdefault(rule, category)

    def deregisterRule(self, rule):
        del self.rules[rule]


class BaseRuleChecker:
    def __init__(self):
        self.issues = []

    def _AddFailedCheck(self, message, at=None, suggestion=None):
        self.issues.append((message, suggestion))

    _AddError = _AddWarning = _AddFailedCheck


class Kit:
    def __init__(self, is_old=False):
        self.user = omni_ui.User()  # omni.ui must load before it can mistake the doubles for Kit
        import omni.ui_scene.scene as scene

        self.context, self.timeline, self.history = Context() if is_old else NewerContext(), Timeline(), History()
        self.extensions, self.is_ready, self.clipboard = Extensions(), True, None
        self.settings = {CAPTURE_ON_PLAY: True, ASYNC_RENDERING: True, GRID: True}
        self.viewport, self.replicator = Viewport(self), Replicator(self)
        self._viewport_window = self.viewport.window
        self.details = []  # what Kit logs below a warning
        self.menu, self.log, self.dialog, self.exit_code, self.extension = {}, [], None, None, None
        self.user.on_frame.append(self.replicator.update)
        kit, replicator, ns = self, self.replicator, types.SimpleNamespace

        class MenuHelperExtension:
            def menu_startup(self, window_name, menu_desc, menu_group):
                kit.menu[menu_group] = window_name

            def menu_refresh(self):
                assert kit.menu

            def menu_shutdown(self):
                kit.menu.clear()

        def observe_event(*, observer_name, event_name, on_event):
            return Stream.Subscription(self.context.events, int(StageEventType[event_name.split(":")[-1]]), on_event)

        def show_window(*, title, export_button_label, file_extension_types, filename_url, export_handler):
            self.dialog = export_handler

        def find(query):
            async def click():
                self.user.panel.controls[query.split("'")[1]].call_clicked_fn()

            return ns(click=click)

        def pick(owner, names):
            return {name: getattr(owner, name) for name in names.split()}

        def post_quit(code=0):
            if not self.context.has_pending_edit():  # else Kit asks, and nobody answers
                self.exit_code = code

        app = ns(
            next_update_async=self.user.next_frame,
            is_app_ready=lambda: self.is_ready,
            post_quit=post_quit,
            post_uncancellable_quit=lambda code=0: setattr(self, "exit_code", code),
            get_build_version=lambda: "107.3.3",
            get_extension_manager=lambda: self.extensions,
        )
        exporter = ns(show_window=show_window, hide_window=lambda: setattr(self, "dialog", None))
        modules = {
            "carb": {
                "log_error": self.log.append,
                "log_warn": self.log.append,
                "log_info": self.details.append,
                "log_verbose": self.details.append,
            },
            "carb.settings": {"get_settings": lambda: ns(get=self.settings.get, set=self.settings.__setitem__)},
            **(
                {}
                if is_old
                else {"carb.eventdispatcher": {"get_eventdispatcher": lambda: ns(observe_event=observe_event)}}
            ),
            "omni.asset_validator": {},
            "omni.asset_validator.core": {
                "BaseRuleChecker": BaseRuleChecker,
                "Suggestion": ns,
                "registerRule": self.extensions.registerRule,
                "ValidationRulesRegistry": ns(**pick(self.extensions, "deregisterRule")),
            },
            "omni.ext": {"IExt": type("IExt", (), {})},
            "omni.kit": {},
            "omni.kit.app": {"get_app": lambda: app},
            "omni.kit.async_engine": {"run_coroutine": self.user.loop.create_task},
            "omni.kit.clipboard": {"copy": lambda text: setattr(self, "clipboard", text)},
            "omni.kit.commands": pick(self.history, "Command register unregister execute"),
            "omni.kit.undo": {**pick(self.history, "begin_disabled end_disabled undo"), "disabled": self.history.pause},
            "omni.kit.test": {"AsyncTestCase": unittest.TestCase},
            "omni.kit.ui_test": {"find": find},
            "omni.kit.menu": {},
            "omni.kit.menu.utils": {"MenuHelperExtension": MenuHelperExtension},
            "omni.kit.viewport": {},
            "omni.kit.viewport.utility": {
                **dict.fromkeys(("get_active_viewport_window", "get_active_viewport"), lambda: self.viewport),
                **pick(self.viewport, "disable_selection frame_viewport_prims"),
            },
            "omni.kit.window": {},
            "omni.kit.window.file_exporter": {"get_file_exporter": lambda: exporter},
            "omni.replicator": {},
            "omni.replicator.core": {
                "create": ns(**pick(replicator, "render_product")),
                "AnnotatorRegistry": ns(**pick(replicator, "get_annotator")),
                "orchestrator": ns(**pick(replicator, "step_async stop get_is_stopped set_capture_on_play")),
            },
            "omni.timeline": {"get_timeline_interface": lambda: self.timeline, "TimelineEventType": TimelineEventType},
            "omni.usd": {
                "get_context": lambda: self.context,
                "StageEventType": StageEventType,
                "StageState": StageState,
            },
            "omni.ui.scene": vars(scene),
        }
        self._installed = list(modules)
        for name, members in modules.items():
            module = sys.modules[name] = types.ModuleType(name)
            vars(module).update({key: value for key, value in members.items() if not key.startswith("__")})
            if "." in name:
                setattr(sys.modules[name.rpartition(".")[0]], name.rpartition(".")[2], module)

    def enable(self):
        module, base = importlib.import_module(PACKAGE), sys.modules["omni.ext"].IExt
        [extension_class] = [
            v for name in dir(module) if isinstance(v := getattr(module, name), type) and issubclass(v, base)
        ]
        self.extension = extension_class()
        self.extension.on_startup("asset.pivot.validator-0")
        self.user.panel, self.session = self.extension.panel, self.extension.panel.session
        window = self.user.panel.window
        window.position_x, window.position_y, window.height = 0, 0, omni_ui.SIZE[1]

    def disable(self):
        self.extension.on_shutdown()
        vars(self.extension).clear()
        remains, self.extension = weakref.ref(self.extension), None
        if remains():
            gc.collect()
        assert remains() is None, "something still refers to the extension"
        for name in [name for name in sys.modules if name.startswith(PACKAGE)]:
            del sys.modules[name]

    def close(self):
        if self.extension:
            self.disable()
        self.settle()
        self._viewport_window.destroy()
        self.user.close()
        for name in self._installed:
            del sys.modules[name]
        assert not (self.log or self.menu or self.history.registered or self.dialog or self.extensions.rules)
        assert not (self.context.events.subscriptions or self.timeline.events.subscriptions)

    def settle(self):
        """Until only the panel's own frame loop is left."""
        self.user.until(lambda: len(asyncio.all_tasks(self.user.loop)) <= bool(self.extension))
        self.user.frames(1)

    def state(self, stage=None):
        """All that belongs to the user. Replicator's own prims stay in the session layer, as in Kit."""
        stage = stage or self.context.stage
        session = Sdf.Layer.CreateAnonymous()
        session.TransferContent(stage.GetSessionLayer())
        for name in {"Render", "Orchestrator"} & set(session.rootPrims.keys()):
            del session.rootPrims[name]
        layers = [layer for layer in stage.GetUsedLayers() if layer != stage.GetSessionLayer()]
        return {
            "layers": {layer.identifier: (layer.ExportToString(), layer.dirty) for layer in layers},
            "session": session.ExportToString(),
            "edit target": stage.GetEditTarget().GetLayer(),
            "load rules": stage.GetLoadRules(),
            "camera": str(self.viewport.camera_path) if self.viewport else None,
            "overlays": len(self.viewport.views) if self.viewport else 0,
            "selection": list(self.context.selected),
            "timeline": (self.timeline.playing, self.timeline.every_frame, self.timeline.auto_update),
            "history": (list(self.history.done), self.history.disabled),
            "settings": dict(self.settings),
            "replicator": (self.replicator.running, self.replicator.product, self.replicator.attached),
        }
