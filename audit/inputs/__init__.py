"""From users' files to blocks of scores and truth, matched by id. `corpus.py` is the way in.

Open    opening, locate, formats/, table, columns, source
Read    reader, ids, values, lists, list_text, survey, parts, digests, corrections, stored
Settle  plan, labels, readings
Match   shard, index, matches
Serve   block, layouts, scores, cells
"""
