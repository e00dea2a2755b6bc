"""Designs: problems with limits on their outputs, and with integers and catalogues."""
