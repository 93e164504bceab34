"""Which tags may go live, and putting them there: rejections, the gate, the table, and publishing."""
