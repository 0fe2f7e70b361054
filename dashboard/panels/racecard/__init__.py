"""The racecard: its runners, form lines and pace map."""
