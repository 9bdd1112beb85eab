"""What a framework may declare, and the pieces that several share."""
