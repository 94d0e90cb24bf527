"""Who is speaking: enrolment, and the check that stands between a spoken "yes" and consent."""
