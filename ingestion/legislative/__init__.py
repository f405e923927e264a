"""The records of both houses of Congress, in one model.

Each record is a document whose original is its canonical form (`records`), kept by `keeping`. The typed tables
(`models`) are a projection of the versions in force.
"""
