"""Keeping exactly one of Unity's frames in flight. It touches no socket and reads no clock."""

SURPLUS_WAIT_S, LONGEST_SURPLUS_WAIT_S = 0.1, 0.8
RECHECKS, RECHECK_AFTER_S = 2, 1.0
STALLED_AFTER_S = 1.0
LONGEST_NUDGE_GAP_S = 8.0


class Pacing:
    """Unity sends one frame for each reply, so a lost reply stops the loop until an extra one, a nudge, restarts it.

    It also sends two frames unprompted, and one for each nudge that proves needless. A surplus frame makes
    every later one older when it is answered. So while one may be on its way, a frame is held for a moment:
    if another arrives first it is dropped, and if none does it is answered. A simulator that has been frozen
    can be slow to work through its nudges, so after a nudge the check is repeated once frames are flowing.
    """

    def __init__(self, now_s: float, *, unity: bool, earlier_nudges: int = 0) -> None:
        """`earlier_nudges` were sent on a connection that has closed. Unity answers them on its next one."""
        self._possible_surplus = 1 + earlier_nudges if unity else 0
        self._rechecks_left = RECHECKS if earlier_nudges else 0
        self._unity, self._holding = unity, False
        self._recheck_s: float | None = None
        self._longest_gap_s = 0.0  # between frames, since the last check
        self.unanswered_nudges = 0
        self.heard(now_s)

    def heard(self, now_s: float) -> None:
        """Silence is timed from now."""
        self._heard_s = now_s
        self._nudge_gap_s = STALLED_AFTER_S
        self._nudge_s = now_s + STALLED_AFTER_S

    def holds(self, now_s: float) -> bool:
        """A frame has come, in place of any that was held. Whether it must wait in its turn."""
        if self._holding:
            self._possible_surplus -= 1
        elif self._recheck_s is not None:
            self._longest_gap_s = max(self._longest_gap_s, now_s - self._heard_s)
        self.heard(now_s)
        self.unanswered_nudges = 0
        self._holding = self._possible_surplus > 0 and (self._recheck_s is None or now_s >= self._recheck_s)
        return self._holding

    def releases(self, now_s: float) -> bool:
        """Whether the frame that is held has waited long enough."""
        wait_s = min(max(SURPLUS_WAIT_S, 2 * self._longest_gap_s), LONGEST_SURPLUS_WAIT_S)
        if not self._holding or now_s - self._heard_s < wait_s:
            return False
        self._holding, self._longest_gap_s = False, 0.0
        if self._rechecks_left:
            self._rechecks_left -= 1
            self._recheck_s = now_s + RECHECK_AFTER_S
        else:
            self._possible_surplus = 0
        return True

    def is_overdue(self, now_s: float) -> bool:
        """True after a second of silence, and then less and less often. Unity must be nudged each time."""
        if self._holding or now_s < self._nudge_s:
            return False
        self._nudge_gap_s = min(2 * self._nudge_gap_s, LONGEST_NUDGE_GAP_S)
        self._nudge_s = now_s + self._nudge_gap_s
        if self._unity:
            self._possible_surplus += 1
            self.unanswered_nudges += 1
            self._rechecks_left, self._recheck_s, self._longest_gap_s = RECHECKS, None, 0.0
        return True
