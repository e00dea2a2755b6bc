"""zosah against its peers, when each solver decides for itself that it is done."""
