"""Line and scatter charts of logged numbers."""
