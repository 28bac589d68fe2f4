import js from '@eslint/js'

export default [
  js.configs.recommended,
  {
    rules: {
      'no-undef': 'off', // tsc checks that
      eqeqeq: 'error',
      'no-shadow': 'error',
      'prefer-const': 'error',
      'no-restricted-syntax': ['error', { selector: 'ImportDeclaration, ImportExpression', message: 'A plugin in a linked folder cannot import.' }],
    },
    ignores: ['eslint.config.js'],
  },
]
