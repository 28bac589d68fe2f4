package config

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func mkdirPrivate(dir string) error {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	owner, err := windows.SecurityDescriptorFromString("D:P(A;OICI;GA;;;" + user.User.Sid.String() + ")")
	if err != nil {
		return err
	}
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return err
	}
	attrs := windows.SecurityAttributes{SecurityDescriptor: owner}
	attrs.Length = uint32(unsafe.Sizeof(attrs))
	return windows.CreateDirectory(name, &attrs)
}
