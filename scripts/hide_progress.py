"""Kernel startup file that disables progress bars, which depend on the machine's speed."""

import tdalab._utils.progress

tdalab._utils.progress.DELAY_SECONDS = float("inf")
