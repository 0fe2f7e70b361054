"""The columns that identify a row of the standard tables. They are lists, as pandas expects."""

RACE_KEY = ["race_id"]
RIDE_KEY = [*RACE_KEY, "program_number"]
FRAME_KEY = [*RIDE_KEY, "frame"]
CALL_KEY = [*RIDE_KEY, "call"]
