package setup

import (
	"testing"

	"golang.org/x/sys/windows"
)

func TestAccessListIsKept(t *testing.T) {
	scratchHome(t)
	c := client(t, "cursor")
	path := c.Files()[0]
	write(t, path, "{}")
	inherited := accessList(path).String()
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	check(t, err)
	private, err := windows.SecurityDescriptorFromString("D:P(A;;FA;;;" + user.User.Sid.String() + ")")
	check(t, err)
	list, _, err := private.DACL()
	check(t, err)
	check(t, windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT,
		windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, list, nil))
	want := accessList(path).String()
	if want == inherited {
		t.Skip("this file system does not keep access lists")
	}
	if install(t, c); accessList(path).String() != want {
		t.Errorf("got %s, want %s", accessList(path), want)
	}
}
