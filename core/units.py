"""Racing's units, in SI."""

FURLONG_M = 201.168
FOOT_M = 0.3048
POUND_KG = 0.45359237
LENGTH_M = 2.44
CLEARANCE_M = 1.0  # from the rail to the sensor of a horse that is hard against it

# Fitted to one official time. The 0.25 s that was published puts ordinary winners at record pace.
NEW_YORK_FRAME_SECONDS = 0.287
