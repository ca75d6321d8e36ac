"""What one node does for the whole arena. Other packages import only `director.py`."""
