"""Cues: from what is recognised to what the rig does. Follow table, sheet, conductor and actions in that order."""
