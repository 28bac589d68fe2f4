export const name = 'gbsh'
