"""The records of both houses of Congress, in one model.

Each record is a document whose original is its canonical form (`records`), kept by `storing`. The typed tables
(`models`) are a projection of the versions in force. In records and tables, `source_id` is the id that the house gives,
as the API names it. Everywhere else in this package that id is a `record_id`.
"""
