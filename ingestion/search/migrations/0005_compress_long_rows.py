from django.db import migrations

TEXTS = "path article terms words surroundings".split()

# Long rows are compressed in place, since a text moved out of its row would cost each search an index lookup.
# LZ4 saves a search more reading than it costs. The other method is much slower, so without LZ4 nothing changes.
COMPRESS = f"""
DO $$ BEGIN
    ALTER TABLE search_passage RESET (toast_tuple_target),
        {", ".join(f"ALTER {column} SET STORAGE MAIN, ALTER {column} SET COMPRESSION lz4" for column in TEXTS)};
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$
"""


class Migration(migrations.Migration):
    dependencies = [("search", "0004_small_statistics")]

    operations = [migrations.RunSQL([COMPRESS], "ALTER TABLE search_passage SET (toast_tuple_target = 8160)")]
