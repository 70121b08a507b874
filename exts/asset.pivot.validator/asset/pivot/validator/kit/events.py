"""Subscriptions that work from Isaac Sim 4.5 to 6."""

from __future__ import annotations

from collections.abc import Callable

import omni.timeline
import omni.usd

from .teardown import Teardown


def on_stage_event(kind: omni.usd.StageEventType, action: Callable[[], None], teardown: Teardown) -> None:
    context = omni.usd.get_context()
    if hasattr(context, "stage_event_name"):
        from carb.eventdispatcher import get_eventdispatcher

        guard = get_eventdispatcher().observe_event(
            observer_name="asset.pivot.validator",
            event_name=context.stage_event_name(kind),
            on_event=lambda _: action(),
        )
        teardown.add(guard.reset)
    else:
        stream = context.get_stage_event_stream()
        subscription = stream.create_subscription_to_pop(lambda event: action() if event.type == int(kind) else None)
        teardown.add(subscription.unsubscribe)


def on_play(action: Callable[[], None], teardown: Teardown) -> None:
    stream = omni.timeline.get_timeline_interface().get_timeline_event_stream()
    subscription = stream.create_subscription_to_pop_by_type(
        int(omni.timeline.TimelineEventType.PLAY), lambda _: action()
    )
    teardown.add(subscription.unsubscribe)
