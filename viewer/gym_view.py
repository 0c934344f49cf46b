"""An agent in a Gymnasium environment. It shows the episode that the run recorded, and never makes the environment."""

from pygame import Rect
from pyulerl.viewer import canvas as paint
from pyulerl.viewer.base import RecordedView
from pyulerl.viewer.canvas import Canvas

_MOST_MAPS, _MOST_LAYERS, _MOST_GAUGES = 10, 3, 13


class GymView(RecordedView):
    def load(self) -> None:
        self.run = self.runs[self.focus]
        self.steps = len(self.run.trajectory["reward"])

    @property
    def place(self) -> str:
        return str(self.run.config.env)

    def draw(self, canvas: Canvas, area: Rect, seconds: float) -> None:
        moment, config, gap = self.run.recording(self.step_at(seconds)), self.run.config, canvas.px(16)
        right = Rect(area.right - canvas.px(620), area.y, canvas.px(620), area.height)
        left = canvas.titled(
            Rect(area.topleft, (right.x - gap - area.x, area.height)),
            f"the observation; reward so far {moment.total:,.5g}",
        )
        view = Rect((0, 0), moment.view.shape[1::-1]).fit(left)
        canvas.image(view.move_to(topleft=left.topleft), moment.view, paint.GREYS if moment.view.ndim == 2 else None)

        side, size, top = canvas.px(250), config.networks.size, right.y
        if moment.maps:
            plane = canvas.titled(
                Rect(right.topleft, (side, side + canvas.px(20))), f"what the network sees, {size} x {size}"
            )
            canvas.image(plane, moment.plane, paint.GREYS)
            maps = canvas.titled(
                Rect(plane.right + gap, right.y, right.width - side - gap, 0), "the compressor's first feature maps"
            )
            canvas.maps(
                maps, [layer[:_MOST_MAPS] for layer in moment.maps[:-1][:_MOST_LAYERS]], maps.width / _MOST_MAPS
            )
            top = plane.bottom + gap

        chosen = int(moment.outputs.argmax()) if config.spaces.choices else None
        first = config.spaces.first_choice if config.spaces.choices else 1
        gauges = [(f"feature {number}", value) for number, value in enumerate(moment.features[:8], 1)]
        gauges += [
            (f"{'>' if index == chosen else ''}action {first + index}", value)
            for index, value in enumerate(moment.outputs)
        ]
        pitch, width = canvas.px(26), right.width if len(gauges) <= _MOST_GAUGES else right.width // 2
        for index, (name, value) in enumerate(gauges[: 2 * _MOST_GAUGES]):
            column, row = divmod(index, _MOST_GAUGES)
            canvas.gauge(Rect(right.x + column * width, top + row * pitch, width, pitch), name, value)
