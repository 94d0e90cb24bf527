"""Sending the sign-in code."""

import logging
import smtplib
import ssl
import textwrap
from contextlib import suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from math import ceil

from vybespk_relay.refusals import Refusal
from vybespk_relay.settings import Mail, Settings
from vybespk_relay.signin import Issued

log = logging.getLogger(__name__)

TIMEOUT_S = 15
THIS_MACHINE = {"localhost", "127.0.0.1", "::1"}
TEXT = """Your Vybespk sign-in code is {code}.

Type it into "vybespk login" within {minutes} minutes. It works once.
If it asks for the long code, that is {long_code}. It lasts an hour longer.

If you did not ask for this mail, ignore it, and give its codes to nobody.
"""


def send_code(settings: Settings, email: str, issued: Issued) -> None:
    mail = settings.mail
    domain = parseaddr(mail.sender)[1].rpartition("@")[2]
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = mail.sender, email, "Your Vybespk sign-in code"
    message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain=domain)
    long_code, minutes = "-".join(textwrap.wrap(issued.long_code, 4)), ceil(settings.limits.code_life_s / 60)
    message.set_content(TEXT.format(code=issued.code, long_code=long_code, minutes=minutes))
    try:
        _send(mail, domain, message)
    except OSError as error:
        log.error("Mail through %s:%s failed: %s", mail.host, mail.port, error)
        raise Refusal("mail_failed") from error


def send_code_quietly(settings: Settings, email: str, issued: Issued) -> None:
    with suppress(Refusal):  # it is in the log
        send_code(settings, email, issued)


def _send(mail: Mail, domain: str, message: EmailMessage) -> None:
    security = mail.security
    if security == "auto":
        security = "tls" if mail.port == 465 else "none" if mail.host in THIS_MACHINE else "starttls"
    server = (
        smtplib.SMTP_SSL(mail.host, mail.port, domain, timeout=TIMEOUT_S, context=ssl.create_default_context())
        if security == "tls"
        else smtplib.SMTP(mail.host, mail.port, domain, timeout=TIMEOUT_S)
    )
    with server:
        if security == "starttls":
            server.starttls(context=ssl.create_default_context())
        if mail.username:
            server.login(mail.username, mail.password.get_secret_value())
        server.send_message(message)
