"""One game under clocks. No sockets and no real time: it is told how long each reply took."""
