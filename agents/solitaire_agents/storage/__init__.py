"""Files that survive a kill, a full disk and a second writer."""
