"""Reading EDF, EDF+, BDF and BDF+.

edfio writes these files for us but cannot be the reader: it closes the gaps of EDF+D, loads BDF
whole, and keeps every page of an EDF file that it has touched in memory.
"""
