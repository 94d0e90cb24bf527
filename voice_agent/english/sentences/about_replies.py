"""What we say of an agent's reply or screen, besides its own words."""

SCREEN_EMPTY = "The screen is empty."
CODE_ON_SCREEN = "The code is on the screen."
TABLE_ON_SCREEN = "A table of {rows} is on the screen."

# A claim, such as "the tests pass", and the run that should bear it out, such as "test run".
NO_RUN = "The reply says that {claim}, but I saw no {run} in this turn."
EDITED_SINCE = "The reply says that {claim}, but files were edited after the last {run}."
RUN_FAILED = "The last {run} failed, though the reply says that {claim}."
TESTS_FAILED = "{tests} failed in the last run, though the reply says that {claim}."
