"""Cues: from what is recognised to what the rig does. Follow table, sheet, cue_engine and actions in that order."""
