"""What a larger budget is likely to bring, in words."""

from rowcast.messages import Message, Setting

MINUTE = 60
_NOTICEABLE = 0.01


def gain_in_words(expected_gain: float) -> Message:
    if expected_gain < _NOTICEABLE:
        return Message("Training for longer is unlikely to give a better model.")
    return Message(
        "Training for a minute, with ",
        Setting("budget", MINUTE),
        f", usually lowers the error on such tables by about {expected_gain:.0%}.",
    )
