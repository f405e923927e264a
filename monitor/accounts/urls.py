from django.contrib import admin
from django.urls import path
from django.views.i18n import set_language

from monitor.accounts import login_pages, password_pages
from monitor.accounts.sso import pages as sso_pages

urlpatterns = [
    path("language/", set_language, name="set_language"),
    # Listed before the admin's own login, which knows nothing of a second factor.
    path("admin/login/", login_pages.login, name="login"),
    path("admin/login/code/", login_pages.ask_for_code, name="login-code"),
    path("sso/start/", sso_pages.start, name="sso-start"),
    path("sso/return/", sso_pages.finish, name="sso-return"),
    # Listed before the admin's own page at this address, which writes no audit event.
    path("admin/password_change/", admin.site.admin_view(password_pages.ChangeView.as_view()), name="password_change"),
    path("admin/password_reset/", password_pages.AskForLinkView.as_view(), name="password_reset"),
    path("admin/password_reset/done/", password_pages.LinkAskedView.as_view(), name="password_reset_done"),
    path("admin/reset/<uidb64>/<token>/", password_pages.RecoverView.as_view(), name="password_reset_confirm"),
]
