"""What stays in view whatever the tab: the subject on top, and progress, questions and errors at the bottom."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import omni.ui as ui

from ...core.files import USD_SUFFIXES
from ..state.subject import Subject
from .tab import Shell, Tab
from .widgets import CappedText, Section, card, column, elided, row

_NOTICE_PX = 76
_QUESTION_PX = 150


class Header(Tab):
    def __init__(self, shell: Shell, subject: Subject) -> None:
        super().__init__(shell)
        session, controls = self.session, self.controls
        self._subject = subject
        with card(), row():
            with column(spacing=1):
                controls.add("name", elided("", height=0))
                controls.add("source", elided("", "dim", height=0))
            with ui.VStack(width=78, height=0, spacing=3):
                controls.button(
                    "open", "Open...", partial(shell.ask_path, "Open", USD_SUFFIXES, session.open, ""), height=18
                )
                if session.host.owns_stage:
                    controls.button("whole", "Whole File", partial(session.host.select, None), height=18)
                else:
                    controls.tick("selected", "Any prim", False, partial(setattr, session, "takes_any_prim"))
                    controls["selected"].set_tooltip("Measure whatever is selected, not only a placed copy")

    def steps(self) -> dict[str, Callable[[], None]]:
        return {"header": self._refresh}

    def _refresh(self) -> None:
        subject, controls = self._subject, self.controls
        subject.update()
        for identifier, text, tip in (("name", subject.name, subject.name), ("source", subject.detail, subject.file)):
            if controls[identifier].text != text:
                controls[identifier].text = text
                controls[identifier].set_tooltip(tip or text)
        controls.enable(not self.session.is_busy, "open")
        if "whole" in controls:
            controls["whole"].visible = subject.prim is not None


class Footer(Tab):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        session = self.session
        self._notice = CappedText(_NOTICE_PX)
        self._question = CappedText(_QUESTION_PX)
        self.controls.add("notice", self._notice.label)
        self.controls.add("question", self._question.label)
        self._answers = Section(lambda: [session.question], self._build_answers)
        self._busy = row()
        with self._busy:
            with ui.ZStack():
                self._bar = ui.ProgressBar()
                self._activity = elided("", alignment=ui.Alignment.CENTER)
            self.controls.button("cancel", "Cancel", session.cancel, width=62)

    def steps(self) -> dict[str, Callable[[], None]]:
        return {"answers": self._answers.refresh, "footer": self._refresh}

    def _refresh(self) -> None:
        session, question = self.session, self.session.question
        self._notice.show("" if question else session.notice, "bad" if session.is_notice_bad else "note")
        self._question.show(question.text if question else "", "")
        self._busy.visible = session.is_busy
        self._activity.text = "Waiting for your answer" if question else session.activity
        self._bar.model.set_value(session.progress)

    def _build_answers(self) -> None:
        question = self.session.question
        assert question

        def answer(choice: str) -> None:
            if not question.answer.done():
                question.answer.set_result(choice)

        with row():
            for number, choice in enumerate(question.choices):
                self.controls.button(f"answer:{number}", choice, partial(answer, choice), name="" if number else "main")
