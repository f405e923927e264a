"""Using the admin through Django's test client."""

import lxml.html
from django.test import Client
from django.urls import reverse

from monitor.accounts.service import create_user


class Visitor(Client):
    def __init__(self, name, role):
        super().__init__()
        self.user, _password = create_user(name, role)
        self.force_login(self.user)

    def open(self, address, **query):
        return Screen(self.get(address, query or None))

    def submit(self, address, **values):
        return Screen(self.post(address, values, follow=True))


class Screen:
    def __init__(self, response):
        assert response.status_code == 200
        self.response = response
        self.path = response.request["PATH_INFO"]
        self.html = response.content.decode()
        self.tree = lxml.html.document_fromstring(self.html)
        self.text = self.texts("#content, body:not(:has(#content))")[0]

    def texts(self, selector):
        return [" ".join(element.text_content().split()) for element in self.tree.cssselect(selector)]

    def links(self):
        return [link.get("href") for link in self.tree.cssselect("a[href]")]

    def values(self, button):
        """What a browser would send for the form with this button."""
        [form] = [form for form in self.tree.forms if form.xpath(".//button[contains(., $text)]", text=button)]
        values = {}
        for name, value in form.form_values():
            values.setdefault(name, []).append(value.removeprefix("\n").replace("\n", "\r\n"))
        return values


def at(name, *objects):
    return reverse(f"admin:{name}", args=[getattr(each, "pk", each) for each in objects])
