"""What a bot can reach and change, and so whether its answers may be remembered."""
