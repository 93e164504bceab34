"""What curators do in the app: answer, audit again, sign off and publish. All of it is kept in the usual files."""
