"""Control-M exports. Both formats become `definitions`, which `translation` turns into ordinary job keys."""
